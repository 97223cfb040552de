"""Charts: the only code that draws. It imports matplotlib when a chart is first drawn."""
