"""The geometry behind the cluster metrics, in memory that grows with the rows and not the pairs."""
