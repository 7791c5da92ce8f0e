"""Reading a query into its parts: what, without what, after or before what, and which phase."""
