#include "weave.vert"
