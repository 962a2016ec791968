/* Calls a kernel that checks its own answers. The macro HEADER names its header, and CALL is the call. */
#include "caller.h"
#include HEADER

int main(void) {
  CHECK(sdlc_context_create(NULL, &context) == SDLC_OK);
  CHECK(CALL == SDLC_OK);
  sdlc_context_destroy(context);
  puts("passed");
  return 0;
}
