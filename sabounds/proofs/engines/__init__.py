"""What decides one claim. Everything here runs in the worker process, on terms."""
