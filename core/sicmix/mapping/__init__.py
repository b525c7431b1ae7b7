"""From downloads to a map and a draft chart in one step."""
