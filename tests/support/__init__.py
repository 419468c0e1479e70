"""Real servers, services and repositories for tests, with a scripted coder."""
