/* An unrelated server on port 5000, which is "silent" or greets its callers. It uses no MPI. */
#include "network.h"

#include <netinet/in.h>

int main(int argc, char **argv) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(5000)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(argc == 2 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    CHECK_EQ(listen(listener, 16), 0);
    raise_flag("listening");
    for (;;) {
        static const char greeting[100] = "220 ready";
        int caller = accept(listener, NULL, NULL);
        raise_flag("called");
        if (strcmp(argv[1], "silent") != 0)
            send(caller, greeting, sizeof greeting, MSG_NOSIGNAL);
    }
}
