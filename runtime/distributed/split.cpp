#include "runtime/distributed/split.h"
