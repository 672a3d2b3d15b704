#!/bin/bash
# Gathers the results of an etasim sweep. Arguments: etasim, and the sweep's folder.
exec "$1" sweep "$2" --gather
