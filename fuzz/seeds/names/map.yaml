nc: 2
names:
  0: &a ripe
  2: "橙"
  3: *a
