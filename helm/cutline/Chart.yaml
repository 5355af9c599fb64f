apiVersion: v2
name: cutline
description: Flags posts that pair a real photo with a caption that does not belong to it.
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.28.0-0"
