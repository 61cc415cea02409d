"""The page and the kinds of chart. It knows no verb: each verb has its own `charts.py`."""
