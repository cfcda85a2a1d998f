kind: sgns
