names: [ripe]
kpt_shape: [2, 3]
