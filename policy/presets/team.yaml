# A team that scores its set now and then: 20 reads a quarter, of which the last 4 are kept for releases.
version: 1
defaults:
  budget: {reads: 20, per: quarter, reserve: 4}
