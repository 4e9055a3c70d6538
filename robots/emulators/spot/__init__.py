"""An emulated Spot: its gRPC services over TLS, a skewed clock, and a tablet that wants it back."""

from robots.drivers.spot import quieten

quieten()
