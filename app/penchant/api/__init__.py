"""The HTTP interface: it validates, calls the service and serialises."""
