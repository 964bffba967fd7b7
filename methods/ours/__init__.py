"""The methods that viewbench adds to the published ones. `auto` fits others, so it is `viewbench.auto`."""
