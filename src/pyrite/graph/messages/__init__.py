"""Messages along edges, and Pregel's rounds of them."""
