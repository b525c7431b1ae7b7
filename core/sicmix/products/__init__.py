"""What an ice service issues, made from a stored prediction without the network."""
