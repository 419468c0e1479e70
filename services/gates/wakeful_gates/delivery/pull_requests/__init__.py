"""Pull requests on the forge: pushing each task's branch, restacking it, and hearing of its fate.

All of it runs under the project's landing lease. What the forge says is compared with what is
stored at every look, so a step that was cut short is simply found undone the next time.
"""
