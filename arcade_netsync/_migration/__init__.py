"""A new host when the old one goes: heirs, their images, and never two matches for long."""
