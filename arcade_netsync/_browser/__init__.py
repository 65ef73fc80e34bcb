"""A guest in a browser. Only a page imports this, under Pyodide."""
