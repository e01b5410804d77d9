apiVersion: v2
name: changeover
description: Replaces pods quickly and safely, with one budget for rollouts and node drains
type: application
version: 0.2.0
appVersion: v0.2.0
kubeVersion: ">=1.34.0-0"
keywords: [rollout, drain, operator]
annotations:
  artifacthub.io/license: Apache-2.0
