"""One module for each group of routes, with the requests that it takes."""
