"""From evidence to belief: comparing, deciding and settling, with trust and origins."""
