"""The text on screen: finding it cheaply, reading it once, and following it for as long as it stays."""
