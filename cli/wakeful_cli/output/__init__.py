"""How the api's answers are put to a person."""
