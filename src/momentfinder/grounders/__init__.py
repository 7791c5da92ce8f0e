"""The interface that every grounder meets, and one package for each of them."""
