# One person, with nobody to approve and nobody to object: a small budget does that job.
version: 1
defaults:
  budget: {reads: 10, per: quarter, reserve: 2}
