# ko reads this file through the link .ko.yaml. The base image is ko's default: static, with a non-root user.
defaultEnv:
  - CGO_ENABLED=0
defaultLdflags:
  - -s
  - -w
