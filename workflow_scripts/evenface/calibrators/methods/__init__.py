"""The built-in calibrators, and the code that they share. `catalogue` lists them.

docs/calibrators.md gives the defaults of their settings. Those whose names do not explain them:

    l2_penalty          times half the squared weights, added to the summed log loss
    min_steps           `ac_mlp` trains for `epochs` or for this many steps, whichever is longer
    max_steps           `ftc` trains for whichever is shorter. 0 sets no limit
    neighbours          the people nearest to a face whose scores `cohort` reads
    max_people          its cohort is a sample of at most this many
    knee                log odds below minus this fall ever more slowly. 1000 turns that off
    min_people          `level` leaves a smaller group out of the fit
    max_faces           the most faces that `level` learns from, or that `frappe` clusters
    max_pairs           `level`'s most impostor pairs. Like its faces, shared equally among groups
    min_pairs           with fewer of either class, a cluster or group gets the map for everyone
    min_impostors       the same, for impostor pairs
    min_identities      with fewer people, a group's cohort in `demonorm_m11` is everyone
    fairness_weight     the weight of the fairness term in the loss

`agenda` and `pass` train on identity alone for `identity_epochs`. In each of `rounds`, the map then
trains for `map_epochs`, and one discriminator for `catch_up_epochs` or until it has
`enough_accuracy`. Every `restart_every` rounds, fresh ones train for `discriminator_epochs`.
"""
