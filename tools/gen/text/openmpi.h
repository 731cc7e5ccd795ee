/* This is Open MPI's binary interface, as much of it as its front end needs. It is not installed. */
typedef long MPI_Aint;
typedef long long MPI_Count;
typedef long long MPI_Offset;
typedef int MPI_Fint;

typedef struct Comm *MPI_Comm;
typedef struct Datatype *MPI_Datatype;
typedef struct Errhandler *MPI_Errhandler;
typedef struct File *MPI_File;
typedef struct Group *MPI_Group;
typedef struct Info *MPI_Info;
typedef struct Message *MPI_Message;
typedef struct Op *MPI_Op;
typedef struct Request *MPI_Request;
typedef struct Session *MPI_Session;
typedef struct Win *MPI_Win;

typedef struct {
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
    int _cancelled;
    unsigned long _ucount;
} MPI_Status;

typedef struct {
    MPI_Fint MPI_SOURCE;
    MPI_Fint MPI_TAG;
    MPI_Fint MPI_ERROR;
    MPI_Fint internal[3];
} MPI_F08_status;

#define MPI_F_STATUS_SIZE 6

#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)
#define MPI_T_PVAR_ALL_HANDLES ((MPI_T_pvar_handle)-1)
#define MPI_UNWEIGHTED ((int *)2)
#define MPI_WEIGHTS_EMPTY ((int *)3)
extern MPI_Fint *MPI_F_STATUS_IGNORE;
extern MPI_Fint *MPI_F_STATUSES_IGNORE;
