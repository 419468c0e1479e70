"""All of the api's SQL, behind named functions: one module for each table or dashboard page."""
