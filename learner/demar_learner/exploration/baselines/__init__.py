"""The methods that Xu, Zhang and Huang (2024) compare theirs with. docs/baselines.md lists our departures."""
