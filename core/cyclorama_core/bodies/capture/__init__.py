"""Bodies that live skeletons and worn sensors move."""
