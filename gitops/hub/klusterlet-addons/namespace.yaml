# The hub would create this namespace too, but only after the sync that needs it.
apiVersion: v1
kind: Namespace
metadata:
  name: guest
