"""The glade, the views and the players of Fairy Sports."""
