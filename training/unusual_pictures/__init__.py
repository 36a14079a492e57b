"""The head that tells several eyes, false colour and angiograms from ordinary photographs."""
