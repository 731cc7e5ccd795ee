/* Opens an endpoint with no care for signals, to show what the test adapter then does to a profiled program.
 */
#include <psm2.h>

int main(void) {
    int major = PSM2_VERNO_MAJOR, minor = PSM2_VERNO_MINOR;
    psm2_uuid_t key = {1};
    psm2_ep_t endpoint;
    psm2_epid_t id;
    return psm2_init(&major, &minor) != PSM2_OK || psm2_ep_open(key, NULL, &endpoint, &id) != PSM2_OK;
}
