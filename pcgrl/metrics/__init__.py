"""The kinds of metric. Each is one subclass of `metric.Metric`, listed in `registry`."""
