-- A made-up database in nvprof's layout, with what real ones seldom hold: markers and a peer copy.
CREATE TABLE StringTable (_id_ INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringTable VALUES (1, 'Old GPU'), (2, '_Z5relaxPf'), (3, 'solve');

CREATE TABLE CUPTI_ACTIVITY_KIND_DEVICE (id, name, computeCapabilityMajor, computeCapabilityMinor,
                                         numMultiprocessors);
INSERT INTO CUPTI_ACTIVITY_KIND_DEVICE VALUES (0, 1, 7, 0, 80);

CREATE TABLE CUPTI_ACTIVITY_KIND_CONTEXT (contextId, deviceId, nullStreamId);
INSERT INTO CUPTI_ACTIVITY_KIND_CONTEXT VALUES (1, 0, 7);

CREATE TABLE CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL (start, end, correlationId, deviceId, contextId,
    streamId, gridX, gridY, gridZ, blockX, blockY, blockZ, registersPerThread, name);
INSERT INTO CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL VALUES
    (1010000, 2010000, 1, 0, 1, 13, 4, 1, 1, 128, 1, 1, 32, 2),
    (2040000, 3040000, 3, 0, 1, 14, 4, 1, 1, 128, 1, 1, 32, 2);

CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY2 (start, end, correlationId, deviceId, contextId, streamId,
                                          bytes, copyKind, srcKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY2 VALUES (3045000, 3050000, 4, 0, 1, 14, 4096, 10, 3, 3);

CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, processId, threadId, correlationId,
                                          returnValue, cbid);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES
    (1000000, 1006000, 40, -41, 1, 0, 211), (1007000, 2020000, 40, -41, 2, 0, 165),
    (2030000, 2036000, 40, -41, 3, 0, 211), (2040000, 2046000, 40, -41, 4, 0, 41);

CREATE TABLE CUPTI_ACTIVITY_KIND_MARKER (objectId, flags, timestamp, id, name);
INSERT INTO CUPTI_ACTIVITY_KIND_MARKER VALUES
    (x'28000000d7ffffff', 2, 2025000, 1, 3), (x'28000000d7ffffff', 4, 2050000, 1, 0);
