"""Point masses, springs and triangle skins."""
