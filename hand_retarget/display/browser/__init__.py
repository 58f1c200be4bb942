"""Any scene in the browser."""
