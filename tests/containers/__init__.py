"""The image and compose.yaml, in real containers. Only scripts/test-image runs these tests."""
