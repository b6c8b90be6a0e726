paths:
  .github/workflows/{fleet,bootstrap}.yml:
    # GitHub has `queue` in a concurrency group, and actionlint 1.7.12 does not know it yet.
    ignore:
      - unexpected key "queue" for "concurrency" section
