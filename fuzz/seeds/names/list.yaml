names: [ripe, 'un ripe']
