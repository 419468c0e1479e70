"""Runs a coder on a task, and saves what it wrote. Start reading at `runner.Round.run`."""
