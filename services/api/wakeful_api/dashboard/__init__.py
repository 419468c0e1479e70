"""The pages that people watch and steer by. They only read: every action is a request to /v1."""
