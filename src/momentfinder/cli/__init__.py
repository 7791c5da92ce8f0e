"""The command line: parse, call, show. Each command imports its machinery only when it runs."""
