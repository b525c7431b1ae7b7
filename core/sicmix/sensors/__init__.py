"""Satellite inputs. Each reader yields its channels on any grid that it is asked for."""
