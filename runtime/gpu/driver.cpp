#include "runtime/gpu/driver.h"
